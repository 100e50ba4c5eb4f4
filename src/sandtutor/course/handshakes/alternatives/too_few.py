def handshakes(guests):
    if guests < 2:
        return 0
    else:
        return guests - 1 + handshakes(guests - 1)
