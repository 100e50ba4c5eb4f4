number = int(input("Which table? "))
for turn in range(0, 10):
    times = turn + 1
    print(f"{times} x {number} = {times * number}")
