"""The libraries that are for something that no cell has, such as a window, by what they need."""

from typing import NamedTuple


class Use(NamedTuple):
    """One thing that some libraries need.

    `calls` is a pattern for the code that asks for it. If `is_only_use` is false, the libraries also have
    uses that work in a cell, so that importing one shows nothing by itself.
    """

    need: str
    modules: str
    calls: str
    is_only_use: bool = True


USES = (
    Use("window", "pygame", r"\bset_mode\("),
    Use("sound", "pygame", r"\bmixer\.(?!pre_init)\w", is_only_use=False),
    Use("camera", "cv2", r"\bVideoCapture\(\s*-?\d", is_only_use=False),
    Use("window", "cv2", r"\b(?:imshow|namedWindow)\(", is_only_use=False),
    Use(
        "window",
        "PyQt5 PyQt6 PySide2 PySide6 PySimpleGUI FreeSimpleGUI arcade customtkinter dearpygui easygui flet "
        "guizero kivy kivymd pgzero pgzrun pyglet pyxel ttkbootstrap ursina vpython wx",
        r"\b(?:App|QApplication|Ursina|Window)\(|\.(?:go|run)\(",
    ),
    Use("window", "graphics", r"\bGraphWin\(", is_only_use=False),
    Use("screen", "curses _curses", r"\b(?:initscr|wrapper)\("),
    Use(
        "sound",
        "playsound playsound3 pyaudio pyttsx3 simpleaudio sounddevice speech_recognition winsound",
        r"\b(?:playsound|PyAudio|Microphone|init|play|rec)\(",
    ),
    Use("camera", "picamera picamera2", r"\bPi[Cc]amera2?\("),
    Use(
        "keyboard",
        "getch keyboard msvcrt pyautogui pynput readchar",
        r"\b(?:keyboard|mouse|readchar)\.\w",
    ),
    Use("keyboard", "mouse", r"\bmouse\.(?:click|get_position|on_\w+|wait)\(", is_only_use=False),
    Use("clipboard", "pyperclip", r"\b(?:copy|paste)\("),
    Use("hardware", "RPi gpiozero microbit pyfirmata sense_hat serial", r"\b(?:Serial|Arduino|SenseHat)\("),
    Use(
        "server",
        "bottle dash django fastapi flask flask_cors flask_login flask_sqlalchemy flask_wtf gradio streamlit "
        "tornado uvicorn",
        r"\b(?:run|run_server|launch|listen)\(",
    ),
    Use(
        "network",
        "aiohttp boto3 discord googletrans gtts httpx mysql openai psycopg2 pymongo pymysql pytube pywhatkit "
        "requests selenium spotipy telebot telegram tweepy twilio wikipedia yfinance yt_dlp",
        r"\b(?:connect|MongoClient)\(",
    ),
    Use("environment", "decouple dotenv", r"\bconfig\("),
)


def uses_of(module: str) -> list[Use]:
    """The uses of the library that has this module."""
    return [use for use in USES if module.partition(".")[0] in use.modules.split()]
