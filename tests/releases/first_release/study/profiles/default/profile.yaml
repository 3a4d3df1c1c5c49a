# Snakemake applies this to every run of the study, on top of any --profile.

# Jostle decides by content what to simulate, so Snakemake's own records aren't needed.
rerun-triggers: [mtime]
drop-metadata: true
rerun-incomplete: true
# Jostle takes a lock of its own, which a killed run doesn't leave behind.
nolock: true
# One failed job shouldn't cost the episodes of the others.
keep-going: true
scheduler: greedy
