"""The topics and the prompt for argumentative essays."""

from typing import Literal, NamedTuple

from tokenprint.errors import TokenprintError

_PROMPT = """\
Write an argumentative essay of 400 to 600 words that argues {stance} this claim: "{topic}"

Open with an introduction that states your thesis. Give each of your main arguments a paragraph, with reasons \
and evidence. Take up the strongest counter-argument and rebut it. End with a conclusion. Write plain prose in \
paragraphs, with no title, headings or lists, and reply with the essay alone."""

TOPICS = (
    "Public transport should be free to ride.",
    "Primary schools should not set homework.",
    "The four-day working week should be the standard.",
    "City centres should be closed to private cars.",
    "Zoos do more good than harm.",
    "Voting should be compulsory.",
    "Every pupil should learn a musical instrument.",
    "Museums should return artefacts to their countries of origin.",
    "Crewed space flight is worth its cost.",
    "Cash should remain accepted everywhere.",
    "Sugary drinks should be taxed.",
    "Remote work is better than office work.",
    "University tuition should be free.",
    "Nuclear power belongs in a clean energy supply.",
    "School uniforms should be abolished.",
    "Daylight saving time should end.",
    "Tipping should be replaced by higher wages.",
    "Manufacturers should have to make their products repairable.",
    "Libraries matter more now than before the internet.",
    "Exams are a fair way to judge students.",
    "Advertising aimed at children should be banned.",
    "The Olympic Games should have one permanent home.",
    "Wolves should be reintroduced where they once lived.",
    "Copyright should last no more than twenty years.",
    "Cyclists should have to wear helmets.",
    "Everyone's salary should be public.",
    "Short domestic flights should be replaced by trains.",
    "Handwriting should still be taught.",
    "Popular cities should limit the number of tourists.",
    "Video games are an art form.",
    "A year of community service should be required of every adult.",
    "Supermarkets should have to donate unsold food.",
    "Phones should be kept out of classrooms.",
    "Historic buildings should give way to new housing.",
    "Single-use plastic packaging should be banned.",
    "Publicly funded research should be free to read.",
    "Older drivers should have to retake their test.",
    "Professional athletes are overpaid.",
    "Every child should learn a second language.",
    "Lotteries do more harm than good.",
    "Meat grown in laboratories should replace livestock.",
    "Secondary school should start later in the morning.",
    "Governments should fund the arts.",
    "Unpaid internships should be illegal.",
    "Lawns should give way to wild gardens.",
    "Juries are better than judges at deciding cases.",
    "Apprenticeships are a better start than degrees.",
    "Fireworks should be limited to public displays.",
    "Streets should be darker at night.",
    "There should be a fixed age for retirement.",
)
MOST_ESSAYS = 2 * len(TOPICS)


class EssayPrompt(NamedTuple):
    topic_id: str
    stance: Literal["for", "against"]
    prompt: str


def essay_prompts(number: int) -> list[EssayPrompt]:
    """The first `number` prompts: each topic for, then against."""
    if not 0 < number <= MOST_ESSAYS:
        raise TokenprintError(f"There are {len(TOPICS)} topics with two stances each; ask for 1 to {MOST_ESSAYS}.")
    prompts = [
        EssayPrompt(f"topic-{index:02}", stance, _PROMPT.format(stance=stance, topic=topic))
        for index, topic in enumerate(TOPICS, 1)
        for stance in ("for", "against")
    ]
    return prompts[:number]


def spread_over_topics(number: int) -> list[int]:
    """The places in `essay_prompts` of `number` prompts that repeat a topic only when every topic is used.

    A pool is calibrated on distinct topics, and two essays on one topic say less than two on different ones.
    """
    return [2 * topic + (topic + round_) % 2 for round_ in range(2) for topic in range(len(TOPICS))][:number]
