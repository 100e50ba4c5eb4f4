def can_ride(height, age, with_adult):
    if height >= 120 and (age >= 12 or with_adult):
        return True
    else:
        return False
