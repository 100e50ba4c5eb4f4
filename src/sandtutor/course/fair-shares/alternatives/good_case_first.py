def share(sweets, children):
    if sweets >= 0 and children >= 1:
        return sweets // children
    else:
        raise ValueError("that cannot be shared")
