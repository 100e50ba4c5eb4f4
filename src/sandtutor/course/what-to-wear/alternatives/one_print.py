degrees = int(input("How many degrees is it? "))
if degrees < 10:
    clothes = "coat"
elif degrees > 19:
    clothes = "shirt"
else:
    clothes = "jumper"
print(f"Wear a {clothes}")
