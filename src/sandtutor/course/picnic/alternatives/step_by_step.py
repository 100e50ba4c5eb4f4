adults = 5
children = 7

for_adults = 3 * adults
for_children = 2 * children
sandwiches = for_adults + for_children
cost = 4 * sandwiches
print("Sandwiches:", sandwiches)
print("Cost:", cost)
