def share(sweets, children):
    if sweets < 0 or children < 1:
        raise ValueError("that cannot be shared")
    each = sweets // children
    return each
