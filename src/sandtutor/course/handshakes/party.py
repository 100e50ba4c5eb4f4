def handshakes(guests):
    pass


print(handshakes(4))
