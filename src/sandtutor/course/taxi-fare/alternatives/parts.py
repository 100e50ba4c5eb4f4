def fare(km, bags):
    ride = 3 * km
    luggage = 2 * bags
    return 5 + ride + luggage
