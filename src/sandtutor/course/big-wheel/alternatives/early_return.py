def can_ride(height, age, with_adult):
    if height < 120:
        return False
    if age < 12 and not with_adult:
        return False
    return True
