def load_rows(n):
    return [(i, i * 7 % 101) for i in range(n)]


def class_rank(rows, score):
    rank = 0
    for _, other in rows:
        if other > score:
            rank += 1
    return rank


def summary(rows):
    return sum(class_rank(rows, s) for _, s in rows)


print(summary(load_rows(6500)))
