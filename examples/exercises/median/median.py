def median(numbers):
    pass
