"""What a reader of rules must know of training configs, since one can serve as a rules file."""

CONFIG_VERSION = 2

RENAMED_KEYS = {"worth_coef": "expected_reward_coef", "whim_share": "random_placer_share"}
"""Keys of version 1 that have better names. Either name is read in any version."""

CONFIG_KEYS = (
    *RENAMED_KEYS,
    *"""
    algorithm anchor_coef averaged_rounds batch_size buffer_size checkpoint_interval clip_range
    colour_bonus curve_games device ent_coef eval_games eval_interval expected_reward_coef
    exploration_final_eps exploration_fraction exploration_initial_eps exploration_temperature
    find_bonus gae_lambda gamma gradient_steps hit_reward init_from learning_rate learning_starts
    length_power max_grad_norm miss_reward n_envs n_epochs n_steps naive_share network
    network_kwargs newest_share objective observation_view occupancy_coef opponent placement
    placer_step pool_size random_placer_share repeat_share return_steps rounds rules run_dir
    save_interval score search_games seed sink_reward smoothing soft_labels style_share table_games
    target_update_interval task tau teacher teacher_temperature temperature threads total_timesteps
    train_freq uniform_share use_mask variety version vf_coef warmup_fraction win_reward
    """.split(),  # noqa: SIM905
)
"""The keys of every algorithm. The agents' tests keep this list equal to their own."""
