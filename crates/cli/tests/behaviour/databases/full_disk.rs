//! A small file system of the gateway's own, which fills up.

use std::{fs, os::fd::AsRawFd, path::PathBuf};

use super::*;

scenarios!(embedded: a_full_disk_is_named_and_loses_no_call);

async fn a_full_disk_is_named_and_loses_no_call(mut site: Site) {
    let disk = site.folder().join("disk");
    fs::create_dir(&disk).unwrap();
    site.set("storage.database_url", format!("sqlite://{}/askonce.db", disk.display()));
    site.set("storage.state_dir", disk.to_str());
    let script = "mount -t tmpfs -o size=8m tmpfs disk && exec \"$@\"";
    let mut serve = askonce_loadtest::process::command("unshare", site.folder());
    serve.args(["--user", "--map-root-user", "--mount", "sh", "-c", script, "sh"]);
    serve.arg(binary()).args(["serve", "--config"]).arg(site.write_config());
    let mut gateway = site.launch(serve).await.unwrap_or_else(|refusal| panic!("{}", refusal.log));
    gateway.import("default", FAQS).await;
    gateway.settle().await;

    // Held open, so that the file system and the database on it can still be reached after the gateway.
    let held = fs::File::open(format!("/proc/{}/root{}", gateway.process.id(), disk.display())).unwrap();
    let inside = PathBuf::from(format!("/proc/self/fd/{}", held.as_raw_fd()));
    fs::write(inside.join("filler"), vec![0; 8 << 20]).expect_err("the disk is not full");
    for number in 0..10 {
        gateway.chat(&format!("What is in box {number}?")).await.miss();
    }
    gateway.ask(RESET.second).await.hit("semantic").says(PASSWORD);
    gateway.process.terminate();
    let status = gateway.process.ended().await;
    let log = gateway.process.log();
    assert!(!status.success() && log.contains("disk is full"), "{status}\n{log}");
    let last = log.lines().last().unwrap();
    assert!(last.contains("10 ledger rows") && last.contains("No space left"), "{last}");
    assert!(last.contains(disk.to_str().unwrap()), "{last}");

    // The operator makes room, and puts what was printed where the message says.
    let mut printed = String::new();
    for _ in 0..10 {
        printed += &(gateway.process.line_with("large").await + "\n");
    }
    for entry in fs::read_dir(inside).unwrap().map(Result::unwrap) {
        let copy = disk.join(entry.file_name());
        if entry.path().is_dir() {
            fs::create_dir(&copy).and_then(|()| fs::write(copy.join("printed"), &printed)).unwrap();
        } else {
            fs::copy(entry.path(), copy).unwrap();
        }
    }
    assert_eq!(site.start().await.usage().await["calls"], 10);
}
