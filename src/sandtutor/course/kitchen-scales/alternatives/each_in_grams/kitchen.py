def to_grams(pounds, ounces):
    return pounds * 16 * 28 + ounces * 28
