def average(marks):
    return sum(marks) / len(marks)


print("maths:", average([72, 85, 90]))
print("music:", average([]))
