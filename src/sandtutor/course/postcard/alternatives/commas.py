place = input("Where are you? ")
weather = input("How is the weather? ")
print("Greetings from", f"{place}!")
print("It is", weather, "here.")
