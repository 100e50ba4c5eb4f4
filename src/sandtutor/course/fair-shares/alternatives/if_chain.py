def share(sweets, children):
    if children <= 0:
        raise ValueError("there are no children")
    elif sweets < 0:
        raise ValueError("too few sweets")
    else:
        return (sweets - sweets % children) // children
