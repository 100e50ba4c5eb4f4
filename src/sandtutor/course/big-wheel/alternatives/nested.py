def can_ride(height, age, with_adult):
    if height >= 120:
        if age >= 12:
            return True
        elif with_adult:
            return True
        else:
            return False
    else:
        return False
