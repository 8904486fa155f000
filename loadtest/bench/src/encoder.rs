//! Runs the comparison with ONNX Runtime, which is in Python.

pub async fn run() {
    let ran = tokio::process::Command::new("python3").arg("loadtest/encoder/speed.py").status().await;
    assert!(
        ran.is_ok_and(|status| status.success()),
        "it needs the packages of loadtest/encoder/requirements.txt"
    );
}
