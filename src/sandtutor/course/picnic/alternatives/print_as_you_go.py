adults = 5
children = 7

sandwiches = 3 * adults + 2 * children
print("Sandwiches:", sandwiches)
cost = (3 * adults + 2 * children) * 4
print("Cost:", cost)
