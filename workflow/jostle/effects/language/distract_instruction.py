from jostle.effects.language._rewording import Rewording

SMALL_TALK = (
    "(The bus was late again this morning.|I hear it will rain all weekend."
    "|My sister has just moved to the coast.|Somebody finished the coffee again."
    "|The meeting ran twenty minutes over.|I still have to renew my passport."
    "|They are repainting the corridor next week.|I barely slept last night."
    "|That film was better than its reviews.|Our neighbours have adopted a puppy."
    "|The canteen is serving soup today.|Parking gets worse every year.)"
)
TURN = "(Anyway,|By the way,|Before I forget,|Oh, and|While you are here,|In any case,)"
REQUEST = "(here is the job|one thing for you|this needs doing|a small favour|your next task)"
AFTERTHOUGHT = (
    "(I will be back after lunch.|Then I must call the dentist.|No idea where my keys went."
    "|It is nearly Friday, at least.|Remind me to water the plants.|The train leaves at six."
    "|I hope the shops are still open.|What a week it has been.)"
)


class DistractInstruction(Rewording):
    """Surrounds the instruction with irrelevant small talk (R1)."""

    kind = "distract"
    fallback = [f"{SMALL_TALK} {TURN} {REQUEST}: {{instruction}}. {AFTERTHOUGHT}"]
    words = ("small talk around the instruction",)
