def fare(km, bags):
    price = 3 * km + 2 * bags + 5
    return price
