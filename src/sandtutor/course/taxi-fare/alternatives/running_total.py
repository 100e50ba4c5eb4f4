def fare(km, bags):
    price = 5
    price = price + km * 3
    price = price + bags * 2
    return price
