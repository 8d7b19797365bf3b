"""The lectures' numbered sections, which known mistakes cite."""

from courselib.course import Course
from courselib.links import Contents


def section_titles(course: Course) -> dict[str, str]:
    """Titles by number: "2" for a lecture, "2.3" for a section of it."""
    places = Contents.of(course.lectures).places
    return {number: place.heading.split(maxsplit=1)[1] for number, place in places.items()}
