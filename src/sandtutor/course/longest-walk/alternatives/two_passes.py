def longest(walks):
    most = 0
    for walk in walks:
        if sum(walk[1]) > most:
            most = sum(walk[1])
    for name, stages in walks:
        if sum(stages) == most:
            return (name, most)
