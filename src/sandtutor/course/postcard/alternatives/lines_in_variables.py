place = input("Where are you? ")
weather = input("How is the weather? ")
greeting = f"Greetings from {place}!"
news = f"It is {weather} here."
print(greeting)
print(news)
