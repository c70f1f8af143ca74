//! Keeps long computing away from the HTTP threads, where every bid would wait for it.

use std::{
    sync::Arc,
    task::{Context, Poll, Wake, Waker},
};

use tokio::{sync::Notify, task::spawn_blocking};

use super::Problem;

/// Runs an operation that computes a lot between its queries, such as sharing a repayment among
/// 100,000 investors. Each step runs on a blocking thread, and no thread is held while it waits.
pub async fn off_thread<T: Send + 'static>(
    operation: impl Future<Output = Result<T, Problem>> + Send + 'static,
) -> Result<T, Problem> {
    let woken = Arc::new(Woken::default());
    let mut operation = Box::pin(operation);
    loop {
        let waker = Waker::from(woken.clone());
        let step = spawn_blocking(move || {
            (operation.as_mut().poll(&mut Context::from_waker(&waker)), operation)
        });
        match step.await.map_err(Problem::internal)? {
            (Poll::Ready(result), _) => return result,
            (Poll::Pending, unfinished) => operation = unfinished,
        }
        woken.0.notified().await;
    }
}

#[derive(Default)]
struct Woken(Notify);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::mpsc, time::Duration};

    use super::*;

    #[tokio::test]
    async fn the_calling_thread_goes_on_while_the_operation_computes() {
        let (sender, receiver) = mpsc::channel();
        let (began, has_begun) = tokio::sync::oneshot::channel();
        let operation = off_thread(async move {
            tokio::time::sleep(Duration::from_millis(1)).await;
            began.send(()).unwrap();
            // On the test's one thread, this would block the sender below.
            receiver.recv_timeout(Duration::from_secs(30)).map_err(Problem::internal)
        });
        let other_request = async { has_begun.await.map(|()| sender.send(7)) };
        assert_eq!(tokio::join!(operation, other_request).0.unwrap(), 7);
    }
}
