"""The boosters' parameters, where their constructors' signatures do not tell all.

Left alone, LightGBM ignores a misspelt name, and each library settles two names for one parameter
in its own way. Here a parameter's names are joined by "=", with the constructor's own first.
"""

NAMES = {
    "catboost": """
        border_count=max_bin custom_metric=custom_loss depth=max_depth iterations=n_estimators
        =num_boost_round=num_trees l2_leaf_reg=reg_lambda learning_rate=eta loss_function
        =objective max_leaves=num_leaves min_data_in_leaf=min_child_samples od_wait
        =early_stopping_rounds random_state=random_seed rsm=colsample_bylevel
    """,
    "xgboost": """
        gamma=min_split_loss learning_rate=eta n_estimators=num_boost_round=num_round n_jobs
        =nthread random_state=seed reg_alpha=alpha reg_lambda=lambda feature_selector huber_slope
        normalize_type one_drop quantile_alpha rate_drop sample_type skip_drop top_k
        tweedie_variance_power updater
    """,
    "lightgbm": """
        bagging_seed=bagging_fraction_seed boosting_type=boost=boosting categorical_feature
        =cat_column=cat_feature=categorical_column=categorical_features colsample_bytree
        =feature_fraction=sub_feature config=config_file convert_model=convert_model_file data
        =data_filename=train=train_data=train_data_file data_random_seed=data_seed device_type
        =device drop_rate=rate_drop early_stopping_round=early_stopping=early_stopping_rounds
        =n_iter_no_change enable_bundle=bundle=is_enable_bundle eval_at=map_at=map_eval_at
        =ndcg_at=ndcg_eval_at extra_trees=extra_tree feature_contri=fc=feature_contrib
        =feature_penalty=fp feature_fraction_bynode=colsample_bynode=sub_feature_bynode
        forcedsplits_filename=forced_splits=forced_splits_file=forced_splits_filename=fs
        group_column=group=group_id=query=query_column=query_id header=has_header
        histogram_pool_size=hist_pool_size ignore_column=blacklist=ignore_feature input_model
        =model_in=model_input is_enable_sparse=enable_sparse=is_sparse=sparse
        is_provide_training_metric=is_training_metric=train_metric=training_metric is_unbalance
        =unbalance=unbalanced_sets label_column=label learning_rate=eta=shrinkage_rate
        linear_tree=linear_trees local_listen_port=local_port=port machine_list_filename
        =machine_list=machine_list_file=mlist machines=nodes=workers max_bin=max_bins
        max_delta_step=max_leaf_output=max_tree_output metric=metric_types=metrics metric_freq
        =output_freq min_child_samples=min_data=min_data_in_leaf=min_data_per_leaf
        =min_samples_leaf min_child_weight=min_hessian=min_sum_hessian=min_sum_hessian_in_leaf
        =min_sum_hessian_per_leaf min_split_gain=min_gain_to_split monotone_constraints=mc
        =monotone_constraint=monotonic_cst monotone_constraints_method=mc_method
        =monotone_constraining_method monotone_penalty=mc_penalty=monotone_splits_penalty
        =ms_penalty n_estimators=max_iter=n_iter=nrounds=num_boost_round=num_iteration
        =num_iterations=num_round=num_rounds=num_tree=num_trees n_jobs=nthread=nthreads
        =num_thread=num_threads neg_bagging_fraction=neg_bagging=neg_sub_row=neg_subsample
        num_class=num_classes num_leaves=max_leaf=max_leaf_nodes=max_leaves=num_leaf
        num_machines=num_machine objective=app=application=loss=objective_type output_model
        =model_out=model_output output_result=name_pred=pred_name=predict_name=predict_result
        =prediction_name=prediction_result pos_bagging_fraction=pos_bagging=pos_sub_row
        =pos_subsample pre_partition=is_pre_partition predict_contrib=contrib=is_predict_contrib
        predict_leaf_index=is_predict_leaf_index=leaf_index predict_raw_score
        =is_predict_raw_score=predict_rawscore=raw_score random_state=random_seed=seed reg_alpha
        =l1_regularization=lambda_l1 reg_lambda=l2_regularization=lambda=lambda_l2 save_binary
        =is_save_binary=is_save_binary_file snapshot_freq=save_period subsample=bagging
        =bagging_fraction=sub_row subsample_for_bin=bin_construct_sample_cnt subsample_freq
        =bagging_freq task=task_type top_k=topk tree_learner=tree=tree_learner_type=tree_type
        two_round=two_round_loading=use_two_round_loading valid=test=test_data=test_data_file
        =valid_data=valid_data_file=valid_filenames verbosity=verbose weight_column=weight alpha
        auc_mu_weights bagging_by_query boost_from_average cat_l2 cat_smooth
        cegb_penalty_feature_coupled cegb_penalty_feature_lazy cegb_penalty_split cegb_tradeoff
        convert_model_language data_sample_strategy deterministic drop_seed early_stopping_min_delta
        extra_seed fair_c feature_fraction_seed feature_pre_filter first_metric_only force_col_wise
        force_row_wise forcedbins_filename gpu_device_id gpu_device_id_list gpu_platform_id
        gpu_use_dp interaction_constraints label_gain lambdarank_norm
        lambdarank_position_bias_regularization lambdarank_truncation_level linear_lambda
        max_bin_by_feature max_cat_threshold max_cat_to_onehot max_drop min_data_in_bin
        min_data_per_group multi_error_top_k num_gpu num_grad_quant_bins num_iteration_predict
        objective_seed other_rate parser_config_file path_smooth poisson_max_delta_step
        precise_float_parser pred_early_stop pred_early_stop_freq pred_early_stop_margin
        predict_disable_shape_check quant_train_renew_leaf refit_decay_rate reg_sqrt
        saved_feature_importance_type scale_pos_weight sigmoid skip_drop start_iteration_predict
        stochastic_rounding time_out top_rate tweedie_variance_power uniform_drop use_missing
        use_quantized_grad xgboost_dart_mode zero_as_missing
    """,
}

# A library takes only one of these, so a stated one displaces ours.
EITHER = {
    "catboost": {"silent", "verbose", "logging_level"},
    "lightgbm": {"force_row_wise", "force_col_wise"},
}
