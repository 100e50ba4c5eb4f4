print("Hello,", "world!")
