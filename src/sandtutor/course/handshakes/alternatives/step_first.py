def handshakes(guests):
    if guests > 0:
        return (guests - 1) + handshakes(guests - 1)
    return 0
