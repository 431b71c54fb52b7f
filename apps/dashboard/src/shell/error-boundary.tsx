import { Component, type ReactNode } from 'react';
import { Empty } from '../ui/states.js';

export class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    if (!this.state.error) return this.props.children;
    const reload = (
      <button className="button" onClick={() => location.reload()}>
        Reload
      </button>
    );
    return (
      <Empty title="This view could not be shown" action={reload}>
        {this.state.error.message}
      </Empty>
    );
  }
}
