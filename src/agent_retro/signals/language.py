"""Which language a text is in, from its script and its commonest words."""

from __future__ import annotations

import collections
import re
from collections.abc import Sequence

NAMES = {
    "ar": "Arabic",
    "bn": "Bengali",
    "cs": "Czech",
    "da": "Danish or Norwegian",
    "de": "German",
    "el": "Greek",
    "en": "English",
    "es": "Spanish",
    "fa": "Persian",
    "fi": "Finnish",
    "fr": "French",
    "he": "Hebrew",
    "hi": "Hindi",
    "hu": "Hungarian",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "nl": "Dutch",
    "pl": "Polish",
    "pt": "Portuguese",
    "ro": "Romanian",
    "ru": "Russian",
    "sv": "Swedish",
    "th": "Thai",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "vi": "Vietnamese",
    "zh": "Chinese",
    "und": "a language that retro does not know",
}

# The first code point of each range, and the language that it points to.
_SCRIPTS = (
    (0xFF00, ""),
    (0xD7B0, "und"),
    (0xAC00, "ko"),
    (0x3400, "zh"),
    (0x3130, "ko"),
    (0x3040, "ja"),
    (0x1E00, ""),
    (0x1200, "und"),
    (0x1100, "ko"),
    (0x0E80, "und"),
    (0x0E00, "th"),
    (0x0A00, "und"),
    (0x0980, "bn"),
    (0x0900, "hi"),
    (0x0600, "ar"),
    (0x0590, "he"),
    (0x0530, "und"),
    (0x0400, "ru"),
    (0x0370, "el"),
    (0, ""),
)
_COMMON = {
    "en": "the a an and to of in is it that this for you i we not with on be are was can do don does have has what why "
    "how should please but if or just no yes let now from there they them me my your all will would still use add so "
    "make when then also as at by right good thanks did need want only up out more one fix",
    "pt": "o a os as um uma de do da dos das no na nos nas em e é que não nao para pra com por se isso isto esse essa "
    "este esta está tá ta você voce vc eu mas mais já ainda agora também ao foi tem ser sim pode vou faz faça fazer "
    "como quando aqui só sem ele ela meu tudo vamos obrigado arquivo erro teste testes deu então muito certo me",
    "es": "el la los las un una de del en y es que qué no para con por se eso esto ese esa este esta está tú yo pero "
    "más ya aún todavía ahora también al fue tiene ser sí si puedes voy haz hacer como cómo cuando aquí solo sin lo "
    "le me te mi todo vamos gracias archivo a o hay sigue muy bien vale son usa has he nada",
    "fr": "le la les un une de du des en et est que qui ne pas pour avec par ce ça ca cette ces tu je on nous vous il "
    "mais plus déjà encore toujours maintenant aussi au aux à a as ai oui non peux vais fais faire comme quand ici "
    "sans dans sur mon tout merci fichier pourquoi c j l d n qu sont faut y marche moi si me",
    "de": "der die das den dem des ein eine einen und ist nicht zu mit für von auf im in es du ich wir aber noch schon "
    "jetzt auch bitte ja nein kannst mach wie was warum wenn hier nur ohne dass sind hast habe hat wird werden soll "
    "oder mal kein keine immer danke datei aus bei nach sich so an am um weiter mir alle",
    "it": "il lo la i gli le un una di del della dei nel nella in e è che non per con da si questo questa quello io ma "
    "più già ancora ora adesso anche al alla sono hai ho ha sì puoi fai fare come quando qui solo senza perché grazie "
    "tutto mi ti ci cosa a no va bene",
    "nl": "de het een en is niet te met voor van op in je ik we maar nog al nu ook ja nee kun kan hoe wat waarom als "
    "hier alleen zonder dat dit die deze zijn heb hebt heeft wordt moet of geen naar er bij graag even werkt",
    "pl": "i w z na do nie to jest się że ale jak co czy dla po tak już jeszcze teraz też tylko bez ten ta te tego "
    "proszę dlaczego żeby przez są był ma mi od zrób dodaj działa nadal o a",
    "tr": "bir bu şu ve ile için değil ama da de mi mı mu ne neden nasıl evet hayır var yok çok daha şimdi hala olarak "
    "gibi sonra önce sadece tamam lütfen et yap ekle bunu ben sen her olsun",
    "vi": "không ko là và của có được cho này tôi bạn mình đã sẽ với trong các những một để lại rồi thì vẫn chưa hãy "
    "đi nhé lỗi sửa làm cần khi bị sao thêm",
    "id": "yang dan di ke dari ini itu tidak gak nggak untuk dengan saya kamu aku sudah udah belum masih bisa tolong "
    "jangan tapi ada juga akan kenapa apa saja aja ya buat pakai kalau lagi bukan sekarang",
    "sv": "och att det är inte en ett på för med som jag du vi har kan ska men den till av om nu inga också varför",
    "da": "og at det er ikke en et på for med som jeg du vi har kan skal men den til af av om nu nå også hvorfor",
    "cs": "a je to se na že ne není ale pro jak co už ještě teď taky jen bez proč prosím jsem jsi aby nebo když v do",
    "fi": "ja on ei se että mutta tämä tuo kun jos niin miksi miten vielä nyt myös vain ole olet voit älä kiitos",
    "hu": "a az és hogy nem egy ez van de is csak még már most miért hogyan kell meg igen vagy ezt azt kérlek",
    "ro": "și si nu este e că ca să sa în la cu pe de un o pentru dar mai acum încă ce te rog ai am asta din",
}
_ENGLISH = frozenset(_COMMON["en"].split())
_SPEAKERS: dict[str, list[str]] = {}
for _language, _listed in _COMMON.items():
    for _word in _listed.split():
        _SPEAKERS.setdefault(_word, []).append(_language)
_FOREIGN = _SPEAKERS.keys() - _ENGLISH
_LETTERS = {"pt": "ãõçê", "es": "ñ", "fr": "èêçùœ", "de": "äöüß", "pl": "ąęłżźśćń", "tr": "ğışçöü", "cs": "řěůčž"}
_LETTERS |= {"vi": "ơưđạảấầậắặếềệịọốồộớờợụủứừửữự", "ro": "ășț", "hu": "őű", "sv": "åäö", "da": "åæø", "fi": "äö"}
_CONVERSATION_VOTES = 0.6
_TELLING_WORDS = 10
"""So many words with none that is common in any known language are in an unknown one."""


def identify(words: Sequence[str], usual: str = "") -> str:
    """The ISO 639-1 code of these folded words. Where they leave it open, `usual`, the language of the conversation."""
    if usual == "en" and _FOREIGN.isdisjoint(words) and not _ENGLISH.isdisjoint(words) and "".join(words).isascii():
        return "en"
    votes = _votes(words)
    if not any(votes.values()) and sum(map(str.isalpha, words)) >= _TELLING_WORDS:
        return "und"
    if usual == "ja" and votes["zh"] < 6:  # a few Han characters alone
        votes["ja"] += votes.pop("zh", 0)
    if usual == "uk" and not re.search("[ыэъё]", "".join(words)):
        votes["uk"] += votes.pop("ru", 0)
    # People paste English into every language, and English cues are looked for in any case.
    votes["en"] *= 0.5
    votes[usual] += _CONVERSATION_VOTES if usual else 0.1
    return max(votes, key=lambda language: (votes[language], language == "en"))


def _votes(words: Sequence[str]) -> collections.defaultdict[str, float]:
    """The evidence for each language. A word that several languages share counts less."""
    votes: collections.defaultdict[str, float] = collections.defaultdict(float)
    for word in words:
        speakers = _SPEAKERS.get(word, ())
        for language in speakers:
            votes[language] += 1 / len(speakers)
        if speakers or word.isascii():
            continue
        script = next(language for start, language in _SCRIPTS if ord(word[0]) >= start)
        if script in ("zh", "ja"):
            votes["ja" if re.search("[\u3041-\u30fa]", word) else "zh"] += 1 + len(word) / 2
        elif script:
            # One Greek letter is a symbol. Otherwise another script outweighs the English that is pasted beside it.
            votes[script] += 3 * (len(word) > 1 or script != "el")
        else:
            for language, letters in _LETTERS.items():
                votes[language] += 0.7 * any(letter in word for letter in letters)
    if votes.get("ja"):
        votes["ja"] += votes.pop("zh", 0)
    for common, rare, letters in (("ru", "uk", "[іїєґ]"), ("ar", "fa", "[پچژگکی]")):
        if common in votes and re.search(letters, "".join(words)):
            votes[rare] = votes.pop(common)
    return votes
