degrees = int(input("How many degrees is it? "))
if degrees < 10:
    print("Wear a coat")
if degrees >= 10:
    if degrees <= 19:
        print("Wear a jumper")
if degrees >= 20:
    print("Wear a shirt")
