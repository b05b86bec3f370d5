"""What a search must have logged, wherever it ran."""


def check_first_trial(client, experiment_id, folds=3):
    (trial,) = client.search_runs([experiment_id], "params.trial = '1' and attributes.status = 'FINISHED'")
    run_id, tags = trial.info.run_id, trial.data.tags
    assert [point.step for point in client.get_metric_history(run_id, "fold_auc")] == list(range(1, folds + 1))
    assert (tags["state"], trial.data.metrics["score"] > 0.8) == ("complete", True)
    assert [each.dataset.name for each in client.get_run(run_id).inputs.dataset_inputs] == ["toy"]
    assert "scores.parquet" in [file.path for file in client.list_artifacts(run_id)]
    model = client.get_logged_model(tags["fourmc.model"])
    assert {each.key: each.value for each in model.metrics}["score"] == trial.data.metrics["score"]
    assert client.get_run(tags["mlflow.parentRunId"]).data.tags["best_trial"]
