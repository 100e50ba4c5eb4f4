def average(marks):
    return sum(marks) / len(marks)


classes = {"maths": [72, 85, 90], "history": [64, 70], "music": []}
for subject, marks in classes.items():
    if marks:
        print(f"{subject}: {average(marks):.1f}")
    else:
        print(f"{subject}: no marks yet")
