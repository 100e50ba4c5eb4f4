def weight(box):
    if box == []:
        return 0
    if isinstance(box[0], list):
        return weight(box[0]) + weight(box[1:])
    return box[0] + weight(box[1:])
