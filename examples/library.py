"""The library from end to end: train an agent, measure it, duel with it and ask it for a shot."""

from battleship_agents import evaluate, tournament, train
from battleship_env.rules import RulesLike


def main(rules: RulesLike = "classic", steps: int = 200_000, games: int = 2000) -> None:
    """Train into a new folder under `runs/`, and put a plot of the evaluation there too."""
    run = train("ppo", rules=rules, total_timesteps=steps, progress=True)
    print(f"{run.folder}: {run.curve[-1].mean_shots:.2f} shots on the held-out fleets")

    agents = {"mine": run.agent, "density": "density", "hunt": "hunt"}
    results = evaluate(agents, games=games, seed=0)
    print(results)
    results.plot(run.folder / "shots.png")

    table = tournament(agents, games=games, seed=0)
    print(f"It wins {table.win_rate('mine', 'hunt'):.0%} of its games against hunt")


if __name__ == "__main__":
    main()
