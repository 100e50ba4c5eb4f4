def can_ride(height, age, with_adult):
    tall_enough = height >= 120
    looked_after = age >= 12 or with_adult
    return tall_enough and looked_after
