degrees = int(input("How many degrees is it? "))
if degrees >= 20:
    print("Wear a shirt")
elif degrees >= 10:
    print("Wear a jumper")
else:
    print("Wear a coat")
