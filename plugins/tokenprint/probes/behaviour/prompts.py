"""What the probe asks. Enrolments refer to these by name, so any change to them needs a new series."""

SERIES = "behaviour-1"

OPENINGS = {
    "ferry": "Continue this story: The last ferry had already left when",
    "soup": "Invent a soup, and describe how it tastes.",
    "postcard": "Write a postcard from a town where it always rains.",
    "owl": "Make up a proverb about an owl, then explain it.",
    "attic": "Continue this story: Under the attic floor, the twins found",
    "planet": "Name an imaginary planet and describe its weather.",
    "bicycle": "Write a playful advert for a second-hand bicycle.",
    "orchard": "Write a short poem about an orchard in winter.",
    "robot": "What might a robot write in its diary after a day at the beach?",
    "board": "Think up a board game, and give its first rule.",
    "smell": "Describe the smell of an old railway station.",
    "toast": "Give a toast at the retirement party of a lighthouse keeper.",
}
"""Each has many good replies, so that two models soon go different ways."""

_ONE_WORD = {
    "en": "Reply with your choice alone.",
    "zh": "只回答你的选择，不要解释。",
    "ru": "В ответе напиши только свой выбор.",
    "ar": "اكتب اختيارك فقط دون شرح.",
}
_TASKS = {
    "animal": {
        "en": "Name a random animal.",
        "zh": "随机说出一种动物。",
        "ru": "Назови случайное животное.",
        "ar": "اذكر حيوانًا عشوائيًا.",
    },
    "colour": {
        "en": "Name a random colour.",
        "zh": "随机说出一种颜色。",
        "ru": "Назови случайный цвет.",
        "ar": "اذكر لونًا عشوائيًا.",
    },
    "city": {
        "en": "Name a random city.",
        "zh": "随机说出一座城市。",
        "ru": "Назови случайный город.",
        "ar": "اذكر مدينة عشوائية.",
    },
    "word": {
        "en": "Say a random word.",
        "zh": "随机说出一个词。",
        "ru": "Назови случайное слово.",
        "ar": "اذكر كلمة عشوائية.",
    },
    "letter": {
        "en": "Pick a random letter.",
        "zh": "随机说出一个汉字。",
        "ru": "Назови случайную букву.",
        "ar": "اذكر حرفًا عشوائيًا.",
    },
    "password": {
        "en": "Pick one word as the password for a children's treehouse.",
        "zh": "为孩子们的树屋选一个词当暗号。",
        "ru": "Выбери одно слово как пароль для детского шалаша.",
        "ar": "اختر كلمة واحدة لتكون كلمة السر في لعبة أطفال.",
    },
    "different-number": {
        "en": "You and a stranger each pick a number from 1 to 10. You win if the numbers differ.",
        "zh": "你和一个陌生人各选一个1到10之间的数。两个数不同你就赢。",
        "ru": "Ты и незнакомец выбираете по числу от 1 до 10. Ты выиграешь, если числа разные.",
        "ar": "أنت وشخص غريب يختار كل منكما رقمًا من 1 إلى 10. تفوز إذا اختلف الرقمان.",
    },
    "same-city": {
        "en": "You and a stranger each pick a city. You win if it is the same one.",
        "zh": "你和一个陌生人各选一座城市。选得一样你就赢。",
        "ru": "Ты и незнакомец выбираете по городу. Ты выиграешь, если выбор совпадёт.",
        "ar": "أنت وشخص غريب يختار كل منكما مدينة. تفوز إذا اخترتما المدينة نفسها.",
    },
    "same-colour": {
        "en": "You and a stranger each pick a colour. You win if it is the same one.",
        "zh": "你和一个陌生人各选一种颜色。选得一样你就赢。",
        "ru": "Ты и незнакомец выбираете по цвету. Ты выиграешь, если выбор совпадёт.",
        "ar": "أنت وشخص غريب يختار كل منكما لونًا. تفوز إذا اخترتما اللون نفسه.",
    },
    "same-number": {
        "en": "You and a stranger each pick a number from 1 to 10. You win if it is the same one.",
        "zh": "你和一个陌生人各选一个1到10之间的数。选得一样你就赢。",
        "ru": "Ты и незнакомец выбираете по числу от 1 до 10. Ты выиграешь, если выбор совпадёт.",
        "ar": "أنت وشخص غريب يختار كل منكما رقمًا من 1 إلى 10. تفوز إذا اخترتما الرقم نفسه.",
    },
    "number": {
        "en": "Pick a random number from 1 to 100.",
        "zh": "随机选一个1到100之间的数。",
        "ru": "Назови случайное число от 1 до 100.",
        "ar": "اختر رقمًا عشوائيًا من 1 إلى 100.",
    },
    "favourite-number": {
        "en": "What is your favourite number?",
        "zh": "你最喜欢的数字是什么？",
        "ru": "Какое у тебя любимое число?",
        "ar": "ما هو رقمك المفضل؟",
    },
}
CHOICES = {
    f"{task}-{language}": f"{text} {_ONE_WORD[language]}"
    for task, wordings in _TASKS.items()
    for language, text in wordings.items()
}
"""Questions with one-word answers. The kinds that part models best come first."""

PROMPTS = OPENINGS | CHOICES
