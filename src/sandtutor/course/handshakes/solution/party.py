def handshakes(guests):
    if guests == 0:
        return 0
    return handshakes(guests - 1) + guests - 1
