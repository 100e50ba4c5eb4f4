def handshakes(guests):
    if guests <= 1:
        return 0
    others = guests - 1
    earlier = handshakes(others)
    return earlier + others
