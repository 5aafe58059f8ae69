"""A slow, plain second copy of the rules, which shares no code with the engine."""

import itertools

import numpy as np


def ship_cells(rules, text):
    ends = [(int(end[1:]) - 1, ord(end[0]) - ord("A")) for end in text.split("-")]
    (top, left), (bottom, right) = ends[0], ends[-1]
    return frozenset(
        r * rules.cols + c for r in range(top, bottom + 1) for c in range(left, right + 1)
    )


def around(rules, cells):
    return {
        r * rules.cols + c
        for row, col in (divmod(cell, rules.cols) for cell in cells)
        for r in range(max(row - 1, 0), min(row + 2, rules.rows))
        for c in range(max(col - 1, 0), min(col + 2, rules.cols))
    }


def all_positions(rules, length):
    found = set()
    for row, col in itertools.product(range(rules.rows), range(rules.cols)):
        if col + length <= rules.cols:
            found.add(frozenset(row * rules.cols + col + i for i in range(length)))
        if row + length <= rules.rows:
            found.add(frozenset((row + i) * rules.cols + col for i in range(length)))
    return sorted(found, key=sorted)


def all_layouts(rules):
    layouts = [()]
    for ship in rules.fleet:
        positions = all_positions(rules, ship.length)
        reach = {p: p if rules.touching else around(rules, p) for p in positions}
        layouts = [
            (*layout, p)
            for layout in layouts
            for p in positions
            if not any(reach[p] & other for other in layout)
        ]
    return layouts


class Grid:
    """One fleet under fire."""

    def __init__(self, rules, layout):
        self.rules = rules
        self.ships = [ship_cells(rules, text) for text in layout]
        self.misses, self.hits, self.cleared, self.sinkings = set(), set(), set(), set()
        self.called = []
        self.own = [set() for _ in layout]
        self.shots = 0

    def open(self):
        closed = self.misses | self.hits | self.cleared | set(self.called)
        return sorted(set(range(self.rules.rows * self.rules.cols)) - closed)

    def afloat(self):
        return [i for i, ship in enumerate(self.ships) if not ship <= self.hits]

    def shots_left(self, guns):
        size = (self.rules.shots_per_turn or guns) if self.rules.salvo else 1
        size = size if guns else 0
        return min(size - len(self.called), len(self.open())) if self.afloat() else 0

    def fire(self, cell, guns):
        assert cell in self.open()
        self.called.append(cell)
        self.shots += 1
        if self.shots_left(guns):
            return []
        answers = [self._answer(cell) for cell in self.called]
        self.called = []
        return answers

    def _answer(self, cell):
        index = next((i for i, ship in enumerate(self.ships) if cell in ship), None)
        if index is None:
            self.misses.add(cell)
            return cell, "miss", None
        self.hits.add(cell)
        ship, name = self.ships[index], self.rules.fleet[index].name
        if self.rules.named_hits:
            self.own[index].add(cell)
        if not ship <= self.hits or self.rules.sinkings == "silent":
            return cell, "hit", name if self.rules.named_hits else None
        lengths = [len(ship)]
        if self.rules.sinkings == "unnamed":
            index, name, lengths = len(self.sinkings), None, [len(each) for each in self.ships]
        if self.rules.sinkings == "shown":
            self.own[index] |= ship
        elif not self.rules.named_hits:
            for position in (each for n in lengths for each in all_positions(self.rules, n)):
                if cell in position and position <= self.hits - self.sinkings:
                    self.own[index] |= position
        self.sinkings.add(cell)
        if not self.rules.touching:
            self.cleared |= around(self.rules, ship) & set(self.open())
        return cell, "sunk", name

    def known_afloat(self):
        if self.rules.sinkings == "silent":
            return range(len(self.ships) if self.afloat() else 0)
        if self.rules.sinkings == "unnamed":
            return range(len(self.sinkings), len(self.ships))
        return self.afloat()

    def observation(self, guns):
        sets = [self.open(), self.misses, self.hits, self.cleared, self.called, self.sinkings]
        sets += [self.known_afloat(), range(self.shots_left(guns)), *self.own]
        planes = np.zeros((len(sets), self.rules.rows * self.rules.cols), np.int8)
        for plane, cells in zip(planes, sets, strict=True):
            plane[list(cells)] = 1
        return planes.reshape(-1, self.rules.rows, self.rules.cols)


class Referee:
    """Two players. `targets[p]` is the grid that player p fires at."""

    def __init__(self, rules, layouts, first):
        self.rules, self.turn, self.winner = rules, first, None
        self.fired = 0  # in this turn
        self.targets = [Grid(rules, layouts[1]), Grid(rules, layouts[0])]

    def guns(self, player):
        return len(self.targets[1 - player].afloat())

    def fire(self, cell):
        player = self.turn
        answers = self.targets[player].fire(cell, self.guns(player))
        self.fired += 1
        if not self.targets[player].afloat():
            self.turn, self.winner = None, player
        elif not self.rules.salvo and self.fired < (self.rules.shots_per_turn or 1):
            pass
        elif answers and not (self.rules.extra_shot and answers[0][1] != "miss"):
            self.turn, self.fired = 1 - player, 0
        return answers

    def observation(self, player):
        return self.targets[player].observation(self.guns(player))
