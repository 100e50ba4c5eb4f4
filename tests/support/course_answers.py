"""For each exercise of the course: a right answer unlike its solution, and mistakes that beginners make.

`«right|wrong»` stands for a mistake. Each makes one wrong program, which is right in all other places.
"""

import re
import textwrap
import tomllib

from sandtutor.exercises.folder import COURSE

UNITS = tomllib.loads((COURSE / "course.toml").read_text(encoding="utf-8"))["unit"]
NAMES = [name for unit in UNITS for name in unit["exercises"]]

_MISTAKE = re.compile(r"«([^|]*)\|([^»]*)»")

ANSWERS = {
    "hello": """
        «print|Print»('Hello«,|» ' + 'world!')
    """,
    "picnic": """
        adults = 5
        children = 7
        sandwiches = 2 * children «+|*» 3 * adults
        «cost|price» = «4 * sandwiches|116»
        print("Sandwiches:", «sandwiches|"sandwiches"»)
        print("Cost:", «sandwiches * 4|116»)
    """,
    "postcard": """
        where = input("Name a place ")
        sky = input()
        print("Greetings from " + where + "!")
        print(«f|»"It is {sky} here.")
    """,
    "film-length": """
        total = «int(input("min"))|input("min")»
        hours = total «//|/» 60
        print(hours, "h", total - hours * 60, "min")
    """,
    "what-to-wear": """
        heat = int(input("Degrees outside: "))
        if heat «>=|>» 20:
            print("Wear a shirt")
        «elif|if» heat > 9:
            print("Wear a jumper")
        else:
            print("Wear a coat")
    """,
    "taxi-fare": """
        def fare(distance, luggage):
            price = 3 * distance + 2 * luggage
            «return price + 5|print(price + 5)»

        print(fare(4, 0))
    """,
    "big-wheel": """
        def can_ride(height, age, with_adult):
            if height «<|<=» 120:
                return «False|"False"»
            return with_adult «or|and» age > 11
    """,
    "leap-year": """
        def is_leap(year):
            return year % 400 == 0 or (year % 4 == 0 «and|or» year % 100 != 0)
    """,
    "times-table": """
        n = int(input("Pick a number> "))
        for i in range(1, «11|10»):
            print(i, "x", n, "=", n * i)
    """,
    "tin-pyramid": """
        def tins(layers):
            count = 0
            for layer in range(0, «layers + 1|layers»):
                count = «count + |»layer * layer
            «|    »return count
    """,
    "piggy-bank": """
        total = 0
        while not total «>=|>» 100:
            coins = int(input("Drop some in "))
            total = «total + |»coins
            print("Saved:", total)
        print("The bank is full!")
    """,
    "word-puzzle": """
        def hide_vowels(text):
            for vowel in "aeiou«AEIOU|»":
                «text = |»text.replace(vowel, "*")
            return text
    """,
    "warm-days": """
        def warm_days(temperatures, limit):
            kept = []
            for i in range(len(temperatures)):
                if temperatures[i] «>=|>» limit:
                    «kept += [temperatures[i]]|kept = kept.append(temperatures[i])»
            return kept
    """,
    "short-names": """
        def shorten(phrase):
            return "".join(word[«0|1»] for word in phrase.upper().split(«|" "»))
    """,
    "staircase": """
        from turtle import *
        steps = int(input())
        color("brown")
        «penup()|»
        goto(30 * steps, 20 * steps)
        pendown()
        for _ in range(«steps|3»):
            backward(30)
            sety(ycor() «-|+» 20)
        done()
    """,
    "floor-tiles": """
        import turtle
        def tile(pen, sides, length):
            for _ in range(«sides|sides - 1»):
                pen.«right|left»(360 «/|//» sides)
                pen.backward(length)
        tile(turtle.Turtle(), 5, 30)
        turtle.done()
    """,
    "bunting": """
        def bunting(pen, colours):
            for at, colour in enumerate(colours):
                pen.penup()
                pen.goto(«50|40» * at + 40, 0)
                pen.pendown()
                pen.«color|fillcolor»(colour)
                pen.begin_fill()
                for heading in (180, 300, 60):
                    pen.setheading(heading)
                    pen.forward(40)
                pen.end_fill«()|»
    """,
    "handshakes": """
        def handshakes(guests, so_far=0):
            if guests «< 2|== 1»:
                return so_far
            return «handshakes(guests - 1, so_far + guests - 1)|guests * (guests - 1) // 2»
    """,
    "moving-boxes": """
        def weight(box):
            return sum(«weight|sum»(thing) if type(thing) is list else «thing|1» for thing in box)
    """,
    "winter-tree": """
        def tree(pen, length, levels):
            if levels «< 1|<= 1»:
                return
            pen.forward(length)
            place, heading = pen.position(), pen.heading()
            for angle in (-30, 30):
                pen.penup()
                «pen.goto(place)|»
                pen.pendown()
                pen.setheading(heading + angle)
                tree(pen, length * 0.7, levels - 1)
    """,
    "bird-count": """
        def tally(birds):
            seen = {}
            for bird in birds:
                seen[bird] = «seen.get(bird, 0)|seen[bird]» + 1
            return seen
    """,
    "longest-walk": """
        def longest(walks):
            best = (walks[0][0], sum(walks[0][1]))
            for walk in walks:
                if sum(walk[1]) «>|>=» best[1]:
                    best = «(walk[0], sum(walk[1]))|[walk[0], sum(walk[1])]»
            return best
    """,
    "ticket-machine": """
        wanted = None
        «while|if» wanted is None:
            typed = input("Tickets, please ")
            try:
                wanted = int(typed)
            except «ValueError|TypeError»:
                print("Please type a whole number.")
        print("To pay:", 8 * wanted)
    """,
    "fair-shares": """
        def share(sweets, children):
            if sweets «>=|>» 0 and children > 0:
                return int(sweets / children)
            «raise|return» ValueError("That cannot be shared.")
    """,
    "rain-gauge": """
        def total_rain(filename):
            amounts = []
            with open(«filename|"week.txt"») as file:
                for line in file.read().splitlines():
                    day, amount = line.split(" ")
                    amounts.append(«int(amount)|amount»)
            return sum(«amounts|set(amounts)»)

        print(total_rain("week.txt"))
    """,
    "packing-list": r"""
        def save_list(items, filename):
            text = ""
            for i in range(len(items)):
                text += f"{«i + 1|i»}. {items[i]}«\n|»"
            with open(filename, «"w"|"a"») as file:
                file.write(text)
            return text

        save_list(["hat", "boots"], "practice.txt")
        with open("practice.txt") as saved:
            print(saved.read())
    """,
    "kitchen-scales": {
        "main.py": """
            «from kitchen import to_grams|import kitchen»

            big = int(input("lb: "))
            small = int(input("oz: "))
            print("That is", to_grams(big, small), "grams.")
        """,
        "kitchen.py": """
            def to_grams(pounds, ounces):
                return «(ounces + 16 * pounds)|ounces + 16 * pounds» * 28
        """,
    },
    "garden-plot": """
        class Plot:
            def «__init__|_init_»(self, across, along):
                self.width = across
                «self.|»length = along

            def area(«self|»):
                return self.length * self.width

            def fence(self):
                return self.width * 2 + self.length * 2

        plot = Plot(3, 5)
        print(plot.area())
    """,
    "travel-card": """
        class Card:
            def __init__(self):
                self.balance = 0

            def top_up(self, amount):
                self.balance = «self.balance + |»amount
                return self.balance

            def pay(self, fare):
                «left|left = self.balance» = self.balance - fare
                if left «<|<=» 0:
                    raise ValueError
                self.balance = left
    """,
    "cafe-till": r"""
        prices = {}
        with open("menu.txt") as file:
            for line in file:
                name, price = line.split()
                prices[name] = «int(price)|price»
        receipt = ""
        total = 0
        item = input("What would you like? ")
        while item != "done":
            if item not in prices:
                print("Sorry, we have no " + item + ".")
            else:
                total += prices[item]
                receipt «+=|=» f"{item} {prices[item]}\n"
            item = input("Anything else? ")
        print("Total:", total)
        with open("receipt.txt", "w") as file:
            file.write(f"{receipt}Total: {total}")
    """,
}


def right(exercise):
    """Return the files of the right answer to an exercise."""
    return {file: _MISTAKE.sub(r"\1", marked) for file, marked in _files(exercise).items()}


def mistakes(exercise):
    """Yield the files of each wrong answer to an exercise."""
    for file, marked in _files(exercise).items():
        for mistake in _MISTAKE.finditer(marked):
            wrong = marked[: mistake.start()] + mistake[2] + marked[mistake.end() :]
            yield right(exercise) | {file: _MISTAKE.sub(r"\1", wrong)}


def _files(exercise):
    answer = ANSWERS[exercise.name]
    files = answer if isinstance(answer, dict) else {exercise.files[0]: answer}
    return {file: textwrap.dedent(marked).strip() + "\n" for file, marked in files.items()}
