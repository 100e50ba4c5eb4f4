def to_grams(pounds, ounces):
    all_ounces = pounds * 16 + ounces
    grams = all_ounces * 28
    return grams
