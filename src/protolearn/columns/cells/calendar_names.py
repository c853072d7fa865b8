"""The names of months and weekdays: in English, German, French, Spanish, Italian and Dutch."""

_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "de": "januar/jänner februar märz/marz/mrz april mai juni juli august september oktober "
    "november dezember",
    "fr": "janvier février/fevrier mars avril mai juin juillet août/aout septembre octobre "
    "novembre décembre/decembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre "
    "diciembre",
    "it": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre "
    "dicembre",
    "nl": "januari februari maart/mrt april mei juni juli augustus september oktober november "
    "december",
}
_WEEKDAYS = {
    "en": "monday tuesday/tues wednesday thursday/thur/thurs friday saturday sunday",
    "de": "montag/mo dienstag/di mittwoch/mi donnerstag/do freitag/fr samstag/sa sonntag/so",
    "fr": "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "es": "lunes martes miércoles jueves viernes sábado domingo",
    "it": "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "nl": "maandag/ma dinsdag/di woensdag/wo donderdag/do vrijdag/vr zaterdag/za zondag/zo",
}
_SHORTEST = 3  # letters of a name that is cut
_LONGER_CUTS = {"janv", "févr", "fevr", "juil", "sept"}

# A month's name may be cut anywhere after its third letter.
MONTH_OF = {
    name[:length]: month
    for year in _MONTHS.values()
    for month, names in enumerate(year.split(), 1)
    for name in names.split("/")
    for length in range(_SHORTEST, len(name) + 1)
    if name[:length] != "jui"
}


def _with_usual_cuts(names: str) -> list[str]:
    whole = names.replace("/", " ").split()
    cuts = [name[:_SHORTEST] for name in whole]
    cuts += [cut for name in whole for cut in _LONGER_CUTS if name.startswith(cut)]
    return list(dict.fromkeys([*cuts, *whole]))


# By language: the names as they are usually written, whole or cut.
USUAL_MONTHS = {
    language: [name for name in _with_usual_cuts(names) if name in MONTH_OF]
    for language, names in _MONTHS.items()
}
USUAL_WEEKDAYS = {language: _with_usual_cuts(names) for language, names in _WEEKDAYS.items()}
