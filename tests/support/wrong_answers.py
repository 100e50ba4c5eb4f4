"""Wrong answers to exercises of the course, for the tests of more than one display."""

# It passes the visible tests of ticket-machine, and fails a hidden one.
FIVE_TICKETS_AT_MOST = """\
while True:
    typed = input("How many? ")
    if typed.isdigit():
        break
    print("Please type a whole number.")
print(f"To pay: {min(int(typed), 5) * 8}")
"""
