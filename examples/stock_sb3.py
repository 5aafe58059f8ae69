"""Stock `MaskablePPO` with this project's network, on the native batch."""

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback

from battleship_agents import BattleshipPolicy, evaluate, make_sb3_env
from battleship_env.rules import RulesLike


def make_model(rules: RulesLike = "classic", seed: int = 0) -> MaskablePPO:
    """Return the model, with settings that suit the game better than the library's defaults."""
    return MaskablePPO(
        BattleshipPolicy,
        make_sb3_env(64, rules, rewards={"hit": 1, "miss": 0}),
        n_steps=16,
        batch_size=128,
        n_epochs=1,
        learning_rate=0.005,
        gamma=0.3,
        gae_lambda=0.5,
        ent_coef=0.01,
        seed=seed,
    )


def main(rules: RulesLike = "classic", steps: int = 150_000, games: int = 2000) -> None:
    """Train, keep the best model in `runs/stock/`, and measure it on other games."""
    model = make_model(rules)
    keep_best = MaskableEvalCallback(
        make_sb3_env(64, rules, seed=1),  # the default reward is -1 a shot
        n_eval_episodes=256,
        eval_freq=max(steps // 64 // 5, 1),
        best_model_save_path="runs/stock",
    )
    model.learn(steps, callback=keep_best)
    agents = {"last": model, "best": "runs/stock/best_model.zip", "density": "density"}
    print(evaluate(agents, games=games, trust=True))


if __name__ == "__main__":
    main()
