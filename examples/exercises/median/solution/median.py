def median(numbers):
    if not numbers:
        raise ValueError("there are no numbers")
    in_order = sorted(numbers)
    middle = len(in_order) // 2
    if len(in_order) % 2:
        return in_order[middle]
    return (in_order[middle - 1] + in_order[middle]) / 2
