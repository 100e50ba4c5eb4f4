def weight(box):
    pass


print(weight([1, [2, 3], 4]))
